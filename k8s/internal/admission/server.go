// Package admission is the scheduler's admission webhook. It writes the real identity into
// pods and pod templates, gives new pods to the scheduler, and refuses a bad queue file. It
// takes the settings of YuniKorn's admission controller.
//
// It keeps no state of its own, so every replica serves it, whether it leads or not.
package admission

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/k8s/internal/state"
)

// maxReview is ample for an object and its former version, of 3 MiB each at most.
const maxReview = 16 << 20

// Options configure Start.
type Options struct {
	// Addr is the host:port of the HTTPS listener.
	Addr string
	// CertDir holds tls.crt and tls.key. They are read for each connection, so a renewed
	// certificate needs no restart.
	CertDir string
	// Namespace is the scheduler's own. It holds the ConfigMaps, and its pods are left alone.
	Namespace string
	Client    kubernetes.Interface
	Logger    *zap.Logger
}

// Start returns once the webhook listens. It serves until ctx ends.
func Start(ctx context.Context, o Options) error {
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(o.CertDir, v1.TLSCertKey), filepath.Join(o.CertDir, v1.TLSPrivateKeyKey))
		return &pair, err
	}
	if _, err := certificate(nil); err != nil {
		return fmt.Errorf("the admission webhook's certificate: %w", err)
	}
	w, err := newWebhook(ctx, o)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", o.Addr)
	if err != nil {
		return fmt.Errorf("the admission webhook: %w", err)
	}
	server := &http.Server{
		Handler: w.routes(), TLSConfig: &tls.Config{GetCertificate: certificate}, ErrorLog: zap.NewStdLog(o.Logger),
		ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = server.Shutdown(context.Background()) }) // answers the reviews under way
	go func() {
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			o.Logger.Error("the admission webhook no longer listens", zap.Error(err))
		}
	}()
	o.Logger.Info("admission webhook listening", zap.Stringer("address", listener.Addr()))
	return nil
}

// newWebhook returns once it has the settings and the namespaces.
func newWebhook(ctx context.Context, o Options) (*webhook, error) {
	own := informers.NewSharedInformerFactoryWithOptions(o.Client, 0, informers.WithNamespace(o.Namespace),
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = "!" + state.Label }))
	all := informers.NewSharedInformerFactory(o.Client, 0)
	configMaps, namespaces := own.Core().V1().ConfigMaps(), all.Core().V1().Namespaces()
	w := &webhook{
		namespace: o.Namespace, client: o.Client, log: o.Logger,
		configMaps: configMaps.Lister().ConfigMaps(o.Namespace), namespaces: namespaces.Lister(),
	}
	defaults, _ := parseRules(nil) // the defaults are valid
	w.rules.Store(defaults)
	changed := func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil && holdsSettings(name.Name) {
			w.reload()
		}
	}
	handler, err := configMaps.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, obj any) { changed(obj) }, DeleteFunc: changed,
	})
	if err != nil {
		return nil, err
	}
	own.Start(ctx.Done())
	all.Start(ctx.Done())
	if !cache.WaitForCacheSync(ctx.Done(), handler.HasSynced, namespaces.Informer().HasSynced) {
		return nil, context.Cause(ctx)
	}
	return w, nil
}

func (w *webhook) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /mutate", reviewer(w.mutate))
	mux.Handle("POST /validate-conf", reviewer(w.validateSettings))
	return mux
}

// verdict is what goes with an admitted request.
type verdict struct {
	patch    []edit
	warnings []string
}

// edit is one operation of a JSON patch. "add" also replaces.
type edit struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

func set[T string | map[string]string](path string, value T) edit {
	text, _ := json.Marshal(value) // strings always marshal
	return edit{"add", path, text}
}

// A reviewer refuses a request by returning an error, whose text the requester sees.
type reviewer func(context.Context, *admissionv1.AdmissionRequest) (verdict, error)

func (decide reviewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReview)).Decode(&review)
	if err == nil && review.Request == nil {
		err = errors.New("it has no request")
	}
	if err != nil {
		http.Error(w, "the body is no AdmissionReview: "+err.Error(), http.StatusBadRequest)
		return
	}
	v, err := decide(r.Context(), review.Request)
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: err == nil, Warnings: v.warnings}
	if err != nil {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Message: err.Error()}
	} else if len(v.patch) > 0 {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch, _ = json.Marshal(v.patch) // its values were marshalled before
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // fails only if the client left
}
